import { api, body, request, type Schemas, upload } from "../api/client";

export type Template = Schemas["Template"];
export type Build = Schemas["Build"];

const at = (id: string) => ({ params: { path: { template_id: id } } });
const atBuild = (id: string) => ({ params: { path: { build_id: id } } });

export const listTemplates = async () => (await body(api.GET("/api/v1/templates"))).items;

export async function readHistory(id: string) {
  const [versions, builds] = await Promise.all([
    body(api.GET("/api/v1/templates/{template_id}/versions", at(id))),
    body(api.GET("/api/v1/templates/{template_id}/builds", at(id))),
  ]);
  return { versions: versions.items, builds: builds.items };
}

export const share = ({ id }: Template, shared: boolean) =>
  api.PATCH("/api/v1/templates/{template_id}", { ...at(id), body: { shared } });

export const removeTemplate = ({ id }: Template) =>
  api.DELETE("/api/v1/templates/{template_id}", at(id));

export const removeVersion = ({ id }: Template, number: number) =>
  api.DELETE("/api/v1/templates/{template_id}/versions/{number}", {
    params: { path: { template_id: id, number } },
  });

export const startBuild = (build: Schemas["NewBuild"]) =>
  body(api.POST("/api/v1/builds", { params: { query: { wait: false } }, body: build }));

export const uploadImage = (template: string, file: File, options: Parameters<typeof upload>[2]) =>
  upload<Build>(
    `/api/v1/builds/archive?${new URLSearchParams({ template, wait: "false" })}`,
    file,
    options,
  );

export const readBuild = (id: string) => body(api.GET("/api/v1/builds/{build_id}", atBuild(id)));

export const cancelBuild = (id: string) =>
  api.POST("/api/v1/builds/{build_id}/cancel", atBuild(id));

/** Gives the whole log so far each time that it grows, until the build ends. */
export async function followLog(id: string, signal: AbortSignal, show: (log: string) => void) {
  const response = await request(`/api/v1/builds/${id}/log?follow=true`, { signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let log = "";
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    log += piece.value;
    show(log);
  }
}

export const previewPublish = (sandboxId: string, choices: Schemas["Exclusions"]) =>
  body(
    api.POST("/api/v1/sandboxes/{sandbox_id}/publish-preview", {
      params: { path: { sandbox_id: sandboxId } },
      body: choices,
    }),
  );

export function describeSource({ source }: Build): string {
  if (source.kind === "sandbox") return `Saved from ${source.name}`;
  if (source.kind === "commands") return `Commands on ${source.base}`;
  return source.kind === "image" ? source.image : "An uploaded image";
}
