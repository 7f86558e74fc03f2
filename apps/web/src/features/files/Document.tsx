import { Link, useLocation } from "@tanstack/react-router";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { LocalLinks, Markdown } from "@/features/markdown/Markdown";
import { readLines } from "./lines";
import { resolveLink } from "./paths";
import { useBrowsing } from "./place";
import { rawURL } from "./queries";

const slugOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");

/** A Markdown file, whose links and images work as far as they stay within the root. */
export function Document({ path, text }: { path: string; text: string }) {
  const { root, at } = useBrowsing();
  const element = useRef<HTMLDivElement>(null);
  const hash = useLocation({ select: (location) => location.hash });
  function show(fragment: string) {
    const headings = [...(element.current?.querySelectorAll("h2, h3, h4, h5, h6") ?? [])];
    if (fragment) headings.find((heading) => slugOf(heading.textContent) === fragment.toLowerCase())?.scrollIntoView();
  }
  useEffect(() => show(hash), [hash]);

  function local(href: string, children: ReactNode, imageText?: string) {
    const target = resolveLink(path, href);
    if (!target) return undefined;
    if (imageText !== undefined) return <Picture src={rawURL(root, { path: target.path })} alt={imageText} fallback={children} />;
    const line = target.fragment.startsWith("L") ? readLines(target.fragment)?.join("-") : undefined;
    return (
      <Link
        {...at(target.path, { line })}
        hash={line ? undefined : target.fragment}
        activeOptions={{ exact: true }}
        className="text-accent underline underline-offset-2"
        onClick={() => target.path === path && show(target.fragment)}
      >
        {children}
      </Link>
    );
  }

  return (
    <div ref={element} className="mx-auto max-w-3xl px-4 py-5 text-base md:px-8 md:py-8">
      <LocalLinks value={local}>
        <Markdown text={text} className="whitespace-normal!" />
      </LocalLinks>
    </div>
  );
}

function Picture({ src, alt, fallback }: { src: string; alt: string; fallback: ReactNode }) {
  const [failed, setFailed] = useState<string>();
  return failed === src ? (
    fallback
  ) : (
    <img src={src} alt={alt} loading="lazy" className="inline max-w-full" onError={() => setFailed(src)} />
  );
}
