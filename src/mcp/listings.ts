/** How entries of the catalogue appear in MCP's lists. */
import type {
  Prompt,
  Resource,
  ResourceTemplateType,
  Tool as ToolListing,
} from "@modelcontextprotocol/server";
import { isJsonObject, type Tool } from "../model.ts";
import { alternativesOf, enumOf, propertiesOf, propertyOf } from "../schema/shape.ts";

const MAX_COMPLETIONS = 100;

export function toolListing(tool: Tool): ToolListing {
  const { name, title, description, schema, outputSchema, background, hints, view, visibility } =
    tool;
  const { readOnly, destructive, idempotent } = hints;
  const annotations = {
    // Clients of 2025-03-26 know a title only here.
    ...title && { title },
    // With no box ticked the author has said nothing, and clients should go on assuming the worst.
    ...(readOnly || destructive || idempotent) &&
      { readOnlyHint: readOnly, destructiveHint: destructive, idempotentHint: idempotent },
  };
  const ui = {
    ...view && { resourceUri: view },
    ...visibility && { visibility },
  };
  return {
    name,
    ...title && { title },
    ...description && { description },
    // Some clients refuse an object schema without `properties`.
    inputSchema: { properties: {}, ...schema, type: "object" },
    // A job's first answer may be only its id, which would not fit.
    ...outputSchema && !background && { outputSchema },
    ...Object.keys(annotations).length > 0 && { annotations },
    ...Object.keys(ui).length > 0 && { _meta: { ui } },
  } as ToolListing;
}

export function resourceListing(resource: Tool): Resource {
  return { uri: resource.name, ...resourceDetails(resource) };
}

export function templateListing(resource: Tool): ResourceTemplateType {
  return { uriTemplate: resource.name, ...resourceDetails(resource) };
}

function resourceDetails(
  { name, title, description, mimeType, node }: Tool,
): Omit<Resource, "uri"> {
  return {
    name: node?.label || name,
    ...title && { title },
    ...description && { description },
    ...mimeType && { mimeType },
  };
}

export function promptListing({ name, title, description, schema }: Tool): Prompt {
  const required: unknown[] = Array.isArray(schema["required"]) ? schema["required"] : [];
  const args = Object.entries(propertiesOf(schema)).map(([argument, property]) => {
    const about = isJsonObject(property) && property["description"];
    return {
      name: argument,
      ...typeof about === "string" && { description: about },
      required: required.includes(argument),
    };
  });
  return { name, ...title && { title }, ...description && { description }, arguments: args };
}

/** The argument's `enum` values that start with what was typed. */
export function completionsOf(
  { schema: listed, fullSchema: schema = listed }: Tool,
  argument: string,
  typed: string,
): { values: string[]; total: number; hasMore: boolean } {
  const matches = alternativesOf(propertyOf(schema, argument), schema)
    .flatMap((option) => enumOf(option) ?? [])
    .filter((value) => typeof value !== "object").map(String)
    .filter((value) => value.toLowerCase().startsWith(typed.toLowerCase()));
  return {
    values: matches.slice(0, MAX_COMPLETIONS),
    total: matches.length,
    hasMore: matches.length > MAX_COMPLETIONS,
  };
}
