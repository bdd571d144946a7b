// The part of OpenAPI 3.1 that the server's schema uses.
import { request } from "../api/client";

export interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  example?: unknown;
  examples?: unknown[];
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
  maxLength?: number;
}

export interface Parameter {
  name: string;
  in: "path" | "query" | "header";
  required?: boolean;
  description?: string;
  schema: Schema;
}

export type Content = Record<string, { schema?: Schema }>;

export interface Operation {
  method: string;
  path: string;
  operationId: string;
  summary: string;
  description?: string;
  tags?: string[];
  parameters?: Parameter[];
  requestBody?: { description?: string; content: Content };
  responses: Record<string, { description: string; content?: Content }>;
}

interface Document {
  info: { version: string; description: string };
  paths: Record<string, Record<string, Omit<Operation, "method" | "path">>>;
  components: { schemas: Record<string, Schema> };
}

export interface Api {
  info: Document["info"];
  operations: Operation[];
  problem: Schema | undefined;
}

export const SCHEMA_URL = "/api/v1/openapi.json";

export async function loadApi(): Promise<Api> {
  const document: Document = await (await request(SCHEMA_URL)).json();
  const { schemas } = document.components;
  resolveReferences(document, schemas);
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, rest]) => ({
      ...rest,
      path,
      method: method.toUpperCase(),
    })),
  );
  return { info: document.info, operations, problem: schemas.Problem };
}

/** Fills each `$ref` in with what it names. A reference's own description comes first. */
function resolveReferences(node: unknown, schemas: Record<string, Schema>): void {
  if (typeof node !== "object" || node === null) return;
  const schema: Schema = node;
  if (schema.$ref) {
    Object.assign(schema, { ...schemas[schema.$ref.split("/").at(-1) ?? ""], ...schema });
  } else {
    for (const child of Object.values(node)) resolveReferences(child, schemas);
    // The server wraps a reference in allOf only to set a default beside it.
    Object.assign(schema, ...(schema.allOf ?? []));
  }
}

/** The schemas that a value may match: one, unless it is a union. */
export function alternatives(schema: Schema): Schema[] {
  return schema.anyOf ?? schema.oneOf ?? [schema];
}

export function typeName(schema: Schema): string {
  return alternatives(schema).map(simpleTypeName).join(" | ");
}

function simpleTypeName(schema: Schema): string {
  const { type = "any", format, items, additionalProperties: values } = schema;
  if (items) return `array of ${typeName(items)}`;
  if (typeof values === "object") return `map of ${typeName(values)}`;
  return format ?? type;
}

/** The object whose fields explain `schema`: itself, its items, or its non-null alternative. */
export function objectIn(schema: Schema): Schema | undefined {
  return alternatives(schema)
    .map((option) => option.items ?? option)
    .find((option) => option.properties);
}

/** Allowed values, bounds and the default, each as a short phrase. */
export function constraints(schema: Schema): string[] {
  const literal = (value: unknown) => `\`${JSON.stringify(value)}\``;
  const phrases = alternatives(schema).flatMap((option) => [
    option.enum && `One of ${option.enum.map(literal).join(", ")}.`,
    option.const !== undefined && `Always ${literal(option.const)}.`,
    option.minimum !== undefined && `At least ${option.minimum}.`,
    option.exclusiveMinimum !== undefined && `More than ${option.exclusiveMinimum}.`,
    option.maximum !== undefined && `At most ${option.maximum}.`,
    option.maxLength !== undefined && `At most ${option.maxLength} characters.`,
  ]);
  const hasDefault = schema.default !== undefined && schema.default !== null;
  return [...phrases, hasDefault && `Default: ${literal(schema.default)}.`].filter(
    (phrase) => typeof phrase === "string",
  );
}
