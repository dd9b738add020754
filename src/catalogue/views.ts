// The field `view` of a tool, and the resources that are views (MCP Apps).

import { BUILT_IN_VIEWS, type Problem, VIEW_MIME_TYPE, viewAddress } from "../model.ts";
import type { Backend } from "../sources/source.ts";
import type { Entry } from "./entry.ts";
import type { ServerCatalogue } from "./server_catalogue.ts";

/** Gives the view's address. */
export function parseView(text: string): string | undefined {
  if (text === "") return undefined;
  const builtIn = BUILT_IN_VIEWS.find((view) => view === text.toLowerCase());
  if (builtIn) return viewAddress(builtIn);
  if (/^ui:\/\/[^\s{}]+$/.test(text)) return text;
  throw new Error("it must be table, chart, or the ui:// address of an mcp-resource");
}

/** A host shows a view only if it has exactly this type. */
export function mimeTypeOf(name: string, typed: string): string | undefined {
  const isView = name.startsWith("ui://") && /^(text\/html\b.*)?$/i.test(typed);
  return isView ? VIEW_MIME_TYPE : typed || undefined;
}

export function findViewProblem(offered: ServerCatalogue, { view }: Entry): Problem | undefined {
  const isBuiltIn = BUILT_IN_VIEWS.some((name) => viewAddress(name) === view);
  if (!view || isBuiltIn || offered.findResource(view)) return undefined;
  return {
    code: "unknown-view",
    message: `Its view is ${view}, and this server has no such resource.`,
    fix: "Add an mcp-resource with that URI, which answers with HTML, or change View.",
    brief: `Add an mcp-resource for ${view}`,
  };
}

/**
 * A host lets a view call any tool of the server that it came from, and does not say which view
 * calls. So where another's code is a view, only that source's tools stay open to views. That
 * goes by the configuration, because a client may still show a view that is no longer served.
 */
export function keepFromForeignViews(
  entries: Entry[],
  backends: readonly Backend[],
): Entry[] {
  const foreign = backends.filter(({ hasForeignViews }) => hasForeignViews);
  return entries.map((entry): Entry => {
    if (foreign.every(({ key }) => key === entry.source)) return entry;
    return { ...entry, visibility: entry.visibility?.filter((who) => who !== "app") ?? ["model"] };
  });
}
