import { useLayoutEffect, useMemo, useRef, useState } from "react";
import { Markdown, type MarkdownHost } from "../../markdown/Markdown";
import { sanitize } from "../../markdown/sanitize";
import type { Bundle } from "../protocol";
import { AnsiText } from "./AnsiText";
import { imageIn, textIn } from "./bundle";
import { Frame } from "./Frame";
import { JsonTree } from "./JsonTree";

const WIDGET = "application/vnd.jupyter.widget-view+json";
const JSON_TYPE = "application/json";
const TABLE_TAGS = /^(div|style|table|thead|tbody|tr|th|td|p|small)$/;

interface DisplayProps {
  data: Bundle;
  metadata: Bundle;
  host: MarkdownHost;
}

/** Shows the richest form of a result, in JupyterLab's order. */
export function Display({ data, metadata, host }: DisplayProps) {
  const plain = textIn(data, "text/plain");
  const text = plain !== undefined && <AnsiText text={plain} />;
  const html = textIn(data, "text/html");
  if (WIDGET in data && html === undefined) {
    return (
      <>
        {text}
        <p className="output-note">This is a widget, which shows here only as text.</p>
      </>
    );
  }
  if (html !== undefined) return <Html html={html} />;
  const markdown = textIn(data, "text/markdown") ?? textIn(data, "text/latex");
  if (markdown !== undefined) return <Markdown source={markdown} host={host} />;
  const image = imageIn(data);
  if (image) {
    const options = { ...metadata, ...(metadata[image.type] as Bundle | undefined) };
    return <Picture url={image.url} description={plain} options={options} />;
  }
  const script = textIn(data, "application/javascript") ?? textIn(data, "text/javascript");
  if (script !== undefined) return <Frame script={script} />;
  const isJson = (type: string) => type === JSON_TYPE || (!text && type.endsWith("+json"));
  const json = Object.keys(data).find(isJson);
  if (json) {
    const expanded = (metadata[json] as Bundle | undefined)?.expanded === true;
    return (
      <div className="output-json">
        <JsonTree value={data[json]} depth={expanded ? 8 : 1} />
      </div>
    );
  }
  const types = Object.keys(data).join(", ");
  return text || (types && <p className="output-note">Output of type {types} cannot be shown.</p>);
}

function Html({ html }: { html: string }) {
  const isTable = useMemo(() => isDataFrame(html), [html]);
  if (isTable) return <DataFrame html={html} />;
  return <Frame html={html} />;
}

/** A plain table, as pandas and Polars write it, loses nothing to the sanitiser and needs no frame. */
function isDataFrame(html: string): boolean {
  if (!/<table[^>]* class="dataframe"/.test(html)) return false;
  return [...html.matchAll(/<([a-z][^\s/>]*)/gi)].every(([, tag]) => TABLE_TAGS.test(tag ?? ""));
}

function DataFrame({ html }: { html: string }) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => ref.current?.replaceChildren(sanitize(html)), [html]);
  return <div ref={ref} className="output-table data-tables" />;
}

interface PictureProps {
  url: string;
  description?: string;
  options: Bundle;
}

function Picture({ url, description, options }: PictureProps) {
  const [broken, setBroken] = useState<string>();
  if (broken === url) return <p className="output-note">This image is damaged.</p>;
  const width = Number(options.width) || undefined;
  const height = Number(options.height) || undefined;
  return (
    <img
      className="output-image"
      src={url}
      alt={typeof options.alt === "string" ? options.alt : (description ?? "Image output")}
      style={{ width, height: width ? undefined : height }}
      data-background={options.needs_background === "dark" ? "dark" : "light"}
      decoding="sync"
      onError={() => setBroken(url)}
    />
  );
}
