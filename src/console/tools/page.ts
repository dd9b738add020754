// Tools: who may use what?

import { describeMoment } from "../../access/calendar.ts";
import { hasLimits } from "../../calls/counter.ts";
import { momentOf } from "../../calls/judgement.ts";
import type { Entry } from "../../catalogue/entry.ts";
import type { ServerCatalogue } from "../../catalogue/server_catalogue.ts";
import { groupsInUse, groupsNamed, readNames } from "../../doctor/typed_access.ts";
import { clip, count } from "../../web/format.ts";
import { button, choice, field, hidden, suggestions } from "../../web/forms.ts";
import { type Content, html } from "../../web/html.ts";
import { card, empty } from "../../web/parts.ts";
import { linkTo, type PageContext, parameter, type View } from "../context.ts";
import { chosenServer, paged, serverTabs } from "../parts.ts";
import { columnsFor, decideFor, matrix } from "./matrix.ts";

export const TOOLS_PER_PAGE = 200;

const SHOWN = [["", "All tools"], ["allowed", "Allowed"], ["denied", "Denied"]] as const;

export function toolsPage(context: PageContext): View {
  const offered = chosenServer(context);
  const body = card(
    { id: "tools" },
    serverTabs(context, offered),
    filters(context, offered),
    toolTable(context, offered),
    timeZoneNote(context, offered),
    heldBackNote(context, offered),
  );
  return { title: "Tools", body };
}

function filters(context: PageContext, { server, entries }: ServerCatalogue): Content {
  const value = (name: string): string => parameter(context, name);
  return entries.length > 0 && html`
    <form class="fields" role="search" action="./tools">
      ${hidden({ server: server.key })}
      ${field("Name or description", "q", { type: "search", value: value("q") })}
      ${field("For a caller in the groups", "groups", {
        value: value("groups"),
        list: "groups",
        placeholder: "a, b",
      })}
      ${choice("Show", "show", SHOWN, value("show"))}
      ${button("Filter", "primary")}
      ${suggestions("groups", groupsNamed(server, entries))}
    </form>
  `;
}

function toolTable(context: PageContext, { server, entries, loaded }: ServerCatalogue): Content {
  if (!loaded) return empty("The tools will show once Node-RED has been read.");
  if (entries.length === 0) {
    return empty("No tools yet. Deploy a flow that starts with an mcp-in node.");
  }
  const words = parameter(context, "q").toLowerCase().split(/\s+/);
  const inUse = groupsInUse(context.services.toolbox.catalogue.current, context.config);
  const groups = readNames(parameter(context, "groups"), inUse);
  const show = parameter(context, "show");
  const isWanted = (tool: Entry): boolean => {
    const text = `${tool.name} ${tool.title} ${tool.description}`.toLowerCase();
    if (!words.every((word) => text.includes(word))) return false;
    // Without groups, the question is whether anyone at all may use it.
    const held = groups.length > 0 ? groups : groupsNamed(server, [tool]);
    return !show || (decideFor(server, tool, held).verdict === "allowed") === (show === "allowed");
  };
  const { shown, links } = paged(context, entries.filter(isWanted), TOOLS_PER_PAGE);
  if (shown.length === 0) return empty("No tool matches.");
  const columns = groups.length > 0
    ? [{ label: clip(groups.join(" + "), 1_000), callers: [groups] }]
    : columnsFor(groupsNamed(server, shown));
  return [matrix(server, shown, columns), links];
}

function timeZoneNote({ config, now }: PageContext, { entries }: ServerCatalogue): Content {
  const moment = entries.some(hasLimits) && describeMoment(momentOf(config, now));
  return moment && html`<p class="note">For rules on time and amount, it is now ${moment}.</p>`;
}

function heldBackNote({ services }: PageContext, { server: { key } }: ServerCatalogue): Content {
  const { length } = services.toolbox.catalogue.current.problems
    .filter(({ severity, server = key }) => severity === "held-back" && server === key);
  const text = length === 1 ? "1 node is held back" : `${count(length)} nodes are held back`;
  return length > 0 &&
    html`<p class="note"><a href="${linkTo("")}#problems">${text}</a>, and not shown here.</p>`;
}
