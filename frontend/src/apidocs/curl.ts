import { alternatives, type Operation, type Schema } from "./openapi";

/** A command that runs as it is, once FORKYARD_API_KEY and the variables in its path are set. */
export function curlExample({ method, path, parameters = [], requestBody }: Operation): string {
  const query = parameters
    .filter((parameter) => parameter.in === "query" && parameter.required)
    .map(({ name, schema }) => `${name}=${encodeURI(String(exampleOf(name, schema)))}`)
    .join("&");
  const withVariables = path.replace(/\{(\w+)\}/g, (_, name: string) => `$${name.toUpperCase()}`);
  const url = location.origin + withVariables + (query && `?${query}`);
  return [
    `curl -X ${method}`,
    `"${url}"`,
    '-H "Authorization: Bearer $FORKYARD_API_KEY"',
    ...bodyArguments(requestBody),
  ].join(" \\\n  ");
}

function bodyArguments(body: Operation["requestBody"]): string[] {
  if (!body) return [];
  const schema = body.content["application/json"]?.schema;
  if (!schema) return ["--data-binary @FILE"];
  const json = JSON.stringify(exampleBody(schema)).replaceAll("'", "'\\''");
  return ['-H "Content-Type: application/json"', `-d '${json}'`];
}

/** The required fields, and those that the schema has an example for. */
function exampleBody({ properties = {}, required = [] }: Schema): object {
  const shown = Object.entries(properties).filter(
    ([name, schema]) => required.includes(name) || schema.examples,
  );
  return Object.fromEntries(shown.map(([name, schema]) => [name, exampleOf(name, schema)]));
}

function exampleOf(name: string, schema: Schema): unknown {
  const given = schema.examples?.[0] ?? schema.example ?? schema.default ?? schema.enum?.[0];
  if (given !== undefined) return given;
  const [first = schema] = alternatives(schema);
  switch (first.type) {
    case "integer":
    case "number":
      return first.minimum ?? 1;
    case "boolean":
      return true;
    case "array":
      return [];
    case "object":
      return exampleBody(first);
    default:
      return name.toUpperCase();
  }
}
