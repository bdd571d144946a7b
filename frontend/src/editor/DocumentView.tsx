import { Code, Columns2, Eye, type LucideIcon, NotebookText } from "lucide-react";
import { lazy, Suspense, useEffect, useRef } from "react";
import { Button } from "../ui/Button";
import { useArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { Notice } from "../workbench/Notice";
import { useStore } from "../workbench/store";
import { reopen } from "./actions";
import type { TextBuffer } from "./buffer";
import { DocumentNotice } from "./DocumentNotice";
import type { FileDocument } from "./document";
import { isPicture, type Layout, previewKind } from "./kinds";
import { isNotebook } from "./notebookDocument";
import { ObstacleView } from "./ObstacleView";
import { Opening } from "./Opening";
import { SourceView } from "./SourceView";
import "./editor.css";
import "./people.css";
import "./views/views.css";

const BytesView = lazy(() => import("./views/BytesView"));
const PictureView = lazy(() => import("./views/PictureView"));
const TextPreview = lazy(() => import("./views/TextPreview"));

const FOCUSED_FIRST = "section[tabindex], .empty-state button";
const LAYOUTS: [Layout, LucideIcon, string][] = [
  ["source", Code, "Source"],
  ["split", Columns2, "Side by side"],
  ["preview", Eye, "Rendered"],
];

/** All that a file's tab holds. One document can be shown by several of these at once. */
export function DocumentView({ document }: { document: FileDocument }) {
  const model = useModel();
  const { live, phase, state } = useSession();
  const { path, file, buffer, obstacle, error, layout, edited } = useStore(document);
  const ref = useRef<HTMLDivElement>(null);
  const showsPicture = isPicture(path) && !edited;
  useEffect(() => {
    if (!showsPicture) document.load();
  }, [document, showsPicture]);

  const isStuck = !live && phase !== "loading" && !state.waking;
  const isOnlyRendered = layout === "preview" && previewKind(path) !== null;
  const hasNoSource = showsPicture || (buffer ? isOnlyRendered : obstacle || error || isStuck);
  useArea("editor", Boolean(hasNoSource), {
    focus: () => (ref.current?.querySelector<HTMLElement>(FOCUSED_FIRST) ?? ref.current)?.focus(),
  });

  function content() {
    if (showsPicture) return <PictureView key={path} path={path} />;
    if (buffer) return <TextView document={document} buffer={buffer} />;
    if (obstacle === "binary_file") return <BytesView path={path} reason="Binary file" />;
    if (obstacle === "file_too_large") return <BytesView path={path} reason="Too large to edit" />;
    if (obstacle) return <ObstacleView document={document} obstacle={obstacle} />;
    const retry = () => (file ? document.sync() : location.reload());
    return (
      <Opening path={path} error={error} actions={<Button onClick={retry}>Try again</Button>} />
    );
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the focus leave.
    <div
      ref={ref}
      className="panel-body file-view"
      tabIndex={-1}
      // The next thing the user does may be to run the file.
      onBlur={() => document.edited && void document.save()}
    >
      {isNotebook(path) && (
        <Notice icon={NotebookText} title="This is the text of a notebook">
          <Button small onClick={() => reopen(model, document)}>
            Open as a notebook
          </Button>
        </Notice>
      )}
      {buffer && file && <DocumentNotice document={document} file={file} />}
      <Suspense fallback={<Opening path={path} />}>{content()}</Suspense>
    </div>
  );
}

function TextView({ document, buffer }: { document: FileDocument; buffer: TextBuffer }) {
  const { path, layout: chosen } = useStore(document);
  const hasPreview = previewKind(path) !== null;
  const layout = hasPreview ? chosen : "source";
  return (
    <>
      {hasPreview && (
        <div className="view-bar">
          {LAYOUTS.map(([each, icon, label]) => (
            <Button
              key={each}
              small
              variant="ghost"
              icon={icon}
              aria-pressed={each === layout}
              onClick={() => document.setLayout(each)}
            >
              {label}
            </Button>
          ))}
        </div>
      )}
      <div className="file-layout">
        {layout !== "preview" && <SourceView document={document} buffer={buffer} />}
        {layout !== "source" && (
          <div className="file-preview">
            <Suspense>
              <TextPreview path={path} buffer={buffer} />
            </Suspense>
          </div>
        )}
      </div>
    </>
  );
}
