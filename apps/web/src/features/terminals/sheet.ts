/** Stands in for the style elements of xterm.js, which the Content-Security-Policy forbids. build/xterm-styles.ts makes it use this. */
class Sheet extends HTMLElement {
  readonly #sheet = new CSSStyleSheet();

  override set textContent(css: string) {
    this.#sheet.replaceSync(css);
  }

  override get textContent() {
    return "";
  }

  connectedCallback() {
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, this.#sheet];
  }

  disconnectedCallback() {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== this.#sheet);
  }
}

customElements.define("xterm-sheet", Sheet);
