import { clsx } from "clsx";
import { Image, Square, SquareCheck } from "lucide-react";
import type { MarkedToken, Token, Tokens } from "marked";
import { createContext, createElement, Fragment, memo, type ReactNode, use } from "react";
import { CodeBlock } from "./CodeBlock";
import { decodeEntities } from "./entities";
import { definitionsIn, lex } from "./lex";
import { sectionsOf } from "./lines";
import { safeHref } from "./links";

const flow = "space-y-3";
const headings = ["text-xl", "text-lg"];
const aligns = { left: "text-left", center: "text-center", right: "text-right" };

/** Where Markdown is a file, this renders the links and images that lead to other files. `imageText` is given for an image. */
export const LocalLinks = createContext<(href: string, children: ReactNode, imageText?: string) => ReactNode>(() => undefined);

function Local({ href, imageText, children }: { href: string; imageText?: string; children: ReactNode }) {
  return use(LocalLinks)(href, children, imageText) ?? <span title={href}>{children}</span>;
}

function link(href: string, children: ReactNode, imageText?: string) {
  const safe = safeHref(href);
  return safe ? (
    <a href={safe} title={safe} target="_blank" rel="noopener noreferrer nofollow" className="text-accent underline underline-offset-2">
      {children}
    </a>
  ) : (
    <Local href={href} imageText={imageText}>
      {children}
    </Local>
  );
}

function table({ header, rows }: Tokens.Table) {
  const cells = (Cell: "th" | "td", row: Tokens.TableCell[]) =>
    row.map((cell, i) => (
      <Cell
        key={i}
        className={clsx("wrap-break-word px-3 py-1.5 align-top", aligns[cell.align ?? "left"], Cell === "th" && "font-semibold")}
      >
        {render(cell.tokens)}
      </Cell>
    ));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls sideways
    <div tabIndex={0} className="w-fit max-w-full overflow-x-auto rounded-md border text-sm">
      <table>
        <thead className="bg-canvas">
          <tr>{cells("th", header)}</tr>
        </thead>
        <tbody>
          {rows.map((row, i) => (
            <tr key={i} className="border-t">
              {cells("td", row)}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function list({ ordered, start, loose, items }: Tokens.List) {
  const List = ordered ? "ol" : "ul";
  const wide = Number(start) + items.length > 100;
  return (
    <List
      start={ordered ? Number(start) : undefined}
      className={clsx(
        "marker:text-ink-faint",
        wide ? "pl-12" : "pl-7",
        ordered ? "list-decimal" : "list-disc",
        loose ? "space-y-2" : "space-y-1",
      )}
    >
      {items.map((item, i) => (
        <li key={i} className={clsx("*:[div,ul,ol,p,blockquote]:not-first:mt-2 *:[div,ul,ol]:mt-1", item.task && "relative list-none")}>
          {render(item.tokens)}
        </li>
      ))}
    </List>
  );
}

function element(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "space":
      return null;
    case "text":
      return token.tokens ? render(token.tokens) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "paragraph":
      return <p>{render(token.tokens)}</p>;
    case "heading":
      // The screen has the one h1.
      return createElement(
        `h${Math.min(token.depth + 1, 6)}`,
        { className: clsx("pt-2 font-semibold", headings[token.depth - 1]) },
        render(token.tokens),
      );
    case "strong":
      return <strong className="font-semibold">{render(token.tokens)}</strong>;
    case "em":
      return <em>{render(token.tokens)}</em>;
    case "del":
      return <del>{render(token.tokens)}</del>;
    case "codespan":
      return <code className="rounded bg-sunken box-decoration-clone px-1 py-px text-[0.87em]">{token.text}</code>;
    case "code":
      return <CodeBlock code={token.text} language={token.lang?.split(/[\s:{]/, 1)[0]} />;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "blockquote":
      return <blockquote className={clsx(flow, "border-line-strong border-l-2 pl-3 text-ink-soft")}>{render(token.tokens)}</blockquote>;
    case "list":
      return list(token);
    case "checkbox": {
      const Box = token.checked ? SquareCheck : Square;
      return <Box role="img" aria-label={token.checked ? "Done" : "To do"} className="absolute top-0 -left-6 h-[1lh] text-ink-faint" />;
    }
    case "table":
      return table(token);
    case "link":
      return link(decodeEntities(token.href), render(token.tokens.map(unlinked)));
    case "image":
      // Loading it would tell its server what the agent put in the address.
      return link(decodeEntities(token.href), imageName(token), token.text);
    case "def":
      return <p className="text-ink-faint text-xs">{token.raw.trim()}</p>;
    default:
      return token.raw;
  }
}

const imageName = (image: Tokens.Image) => (
  <>
    <Image role="img" aria-label="Image, not loaded:" className="mr-1 inline align-[-0.15em]" />
    {image.text || image.href}
  </>
);

/** An image within a link must not be a link too. */
const unlinked = (token: Token): Token =>
  token.type === "image" && safeHref(decodeEntities(token.href)) ? { ...token, href: "", text: token.text || token.href } : token;

// No extension is used, so every token is one of marked's own.
const render = (tokens: Token[]): ReactNode => tokens.map((token, i) => <Fragment key={i}>{element(token as MarkedToken)}</Fragment>);

const Section = memo(({ text, definitions }: { text: string; definitions: string }) => {
  const tokens = lex(text, definitions);
  return tokens ? render(tokens) : <p>{text.trimEnd()}</p>;
});

/** Untrusted Markdown. It becomes React elements and never HTML, and as it grows only its last section is read again. */
export const Markdown = memo(({ text, className }: { text: string; className?: string }) => {
  const definitions = definitionsIn(text);
  return (
    <div className={clsx(flow, "wrap-anywhere whitespace-pre-line", className)}>
      {sectionsOf(text).map((section, i) => (
        <Section key={i} text={section} definitions={definitions} />
      ))}
    </div>
  );
});
