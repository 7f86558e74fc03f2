# Paths are relative to openapi/, where go generate runs.
package: client
output: client/methods.gen.go
generate:
  client: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [IDs]
  # The stream and the export are written by hand, and a Go program has no use for the document.
  exclude-operation-ids: [watch, attachTerminal, uploadToTerminal, export, diffContent, diffPatch, document]
  # Those that work through cookies are for browsers, and each method for files serves three kinds of root.
  exclude-tags: [Browser, Files]
  user-templates:
    imports.tmpl: client/templates/imports.tmpl
    client.tmpl: client/templates/methods.tmpl
    client-with-responses.tmpl: client/templates/nothing.tmpl
