// Keeps the long text and the files of a result, and gives the model a page or a link in their place.

import { Buffer } from "node:buffer";
import { isDeepStrictEqual } from "node:util";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/server";
import type { LiveCatalogue } from "../../catalogue/live_catalogue.ts";
import {
  BUILT_IN_VIEWS,
  type Caller,
  describeProblem,
  isSignedInPerson,
  viewAddress,
} from "../../model.ts";
import { parseJson } from "../../net/json.ts";
import { hashOf, randomSecret } from "../../net/secret.ts";
import { DAY_MS, HOUR_MS } from "../../net/time.ts";
import { ownerOf } from "../../store/jobs.ts";
import { type Details, insertKept, type Kept } from "../../store/kept.ts";
import type { Store } from "../../store/store.ts";
import { StoreError } from "../../store/store_error.ts";
import { fileIn, isFileBlock } from "../file_block.ts";
import { FILE_PART_BYTES, fileAddress } from "./files.ts";
import { paginate } from "./pages.ts";
import { fileBlocks, pageReply } from "./replies.ts";
import { mayBeCut, resultToolOf } from "./result_tool.ts";

const KEEP_MS = { result: HOUR_MS, file: DAY_MS };
export const MAX_KEPT_PER_CALLER = 500;

const NO_ROOM = {
  code: "kept-full",
  message: "A long result or a file found no room in the store, and went to its client whole.",
  fix: "Raise limits.keptBytes or limits.keptBytesPerCaller.",
};

export interface KeptContext {
  readonly store: Store;
  readonly catalogue: LiveCatalogue;
  readonly now: () => number;
  /** False where no listener would answer at a file's address. */
  readonly servesFiles: boolean;
}

/** Whose result it is, and of which tool. */
export interface Origin extends Pick<Kept, "server" | "tool"> {
  readonly caller: Caller;
  /** Default: the caller's. A job's caller has lost the claims that tell it. */
  readonly owner?: string;
  /** A job's result may be fetched many times, and is kept once. */
  readonly job?: string;
}

export class ResultKeeper {
  /** Rises with each item, so that of two in one millisecond it is known which is older. */
  #latest = 0;

  constructor(readonly context: KeptContext) {}

  /** The tool has run, so what cannot be kept stays in the result. */
  async shorten(result: CallToolResult, origin: Origin): Promise<CallToolResult> {
    const paged = await this.#withFirstPage(result, origin);
    if (!this.context.servesFiles || !paged.content.some(isFileBlock)) return paged;
    const content: ContentBlock[] = [];
    for (const [index, block] of paged.content.entries()) {
      content.push(...await this.#linkTo(block, index, origin) ?? [block]);
    }
    return { ...paged, content };
  }

  async #withFirstPage(result: CallToolResult, origin: Origin): Promise<CallToolResult> {
    const offered = this.context.catalogue.current.servers.get(origin.server);
    const pageCharacters = offered?.server.pageCharacters;
    const entry = offered?.find("tool", origin.tool);
    if (!pageCharacters || !entry || !mayBeCut(entry)) return result;
    const text = result.content.flatMap((block) => block.type === "text" ? block.text : []).join(
      "\n",
    );
    if (text.length <= pageCharacters) return result;

    const { pages, ...outline } = paginate(text, pageCharacters);
    const details = { is: "result", characters: text.length, pageCharacters, ...outline } as const;
    const parts = pages.map((page) => Buffer.from(page));
    const kept = await this.#keep(origin, `text ${pageCharacters}`, details, parts);
    if (!kept) return result;
    const reading = { kept, reader: resultToolOf(offered)!.name, now: kept.createdAt };
    const { content, _meta } = pageReply(reading, 1, pages[0]!);
    // Some clients give their model this in place of the text. A flow's own view may need it.
    const { structuredContent, ...rest } = result;
    const hasOwnView = entry.view && !BUILT_IN_VIEWS.map(viewAddress).includes(entry.view);
    const repeatsText = structuredContent !== undefined && !hasOwnView &&
      isDeepStrictEqual(structuredContent, parseJson(text));
    return {
      ...repeatsText ? rest : result,
      content: [...content, ...result.content.filter(({ type }) => type !== "text")],
      _meta: { ...result._meta, ..._meta },
    };
  }

  async #linkTo(
    block: ContentBlock,
    index: number,
    origin: Origin,
  ): Promise<ContentBlock[] | undefined> {
    const file = fileIn(block);
    if (!file) return undefined;
    const { bytes, ...named } = file;
    const parts = Array.from(
      { length: Math.ceil(bytes.length / FILE_PART_BYTES) },
      (_, part) => bytes.subarray(part * FILE_PART_BYTES, (part + 1) * FILE_PART_BYTES),
    );
    const kept = await this.#keep(
      origin,
      `file ${index}`,
      { is: "file", ...named } as const,
      parts,
    );
    const { config } = this.context.catalogue;
    const isPerson = isSignedInPerson(origin.caller);
    return kept && fileBlocks(kept, fileAddress(config, kept.id), isPerson);
  }

  /** `place` tells it from what else is kept of the same job. */
  async #keep<Of extends Details>(
    { caller, owner = ownerOf(caller), server, tool, job }: Origin,
    place: string,
    details: Of,
    parts: readonly Buffer[],
  ): Promise<Kept<Of> | undefined> {
    const { store, catalogue: { config: { limits }, log } } = this.context;
    const now = this.context.now();
    // After a clock has been set back, the latest time is of no use.
    const createdAt = this.#latest = this.#latest - now > 1_000
      ? now
      : Math.max(now, this.#latest + 1);
    const kept = {
      id: (job ? hashOf(`${job} ${place}`) : randomSecret()).slice(0, 32),
      owner,
      server,
      tool,
      details,
      bytes: parts.reduce((sum, part) => sum + part.length, 0),
      createdAt,
      expiresAt: createdAt + KEEP_MS[details.is],
    };
    const caps = {
      bytes: limits.keptBytes,
      bytesPerOwner: limits.keptBytesPerCaller,
      itemsPerOwner: MAX_KEPT_PER_CALLER,
    };
    try {
      if (await store.write((db) => insertKept(db, kept, parts, caps))) return kept;
      log.once(NO_ROOM.code, "warn", describeProblem(NO_ROOM), { code: NO_ROOM.code });
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      log.once(error.code, "error", describeProblem(error), { code: error.code });
    }
  }
}
