import {
  CaseSensitive,
  EyeOff,
  ListFilter,
  type LucideIcon,
  RefreshCw,
  Regex,
  Replace,
  ReplaceAll,
  WholeWord,
} from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { hasCode, messageOf } from "../api/client";
import { IconButton } from "../ui/Button";
import { plural } from "../ui/plural";
import { useArea } from "../workbench/focus";
import { hasModifier } from "../workbench/keys";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { Results } from "./Results";
import { countMatches, replaceAll } from "./replacing";
import { MAX_MATCHES, type Search, searchOf } from "./search";
import "../workbench/sections.css";
import "./search.css";

const SWITCH_KEYS = { KeyC: "case", KeyW: "word", KeyR: "regex" } as const;
const CUTS = {
  limit: `Only the first ${MAX_MATCHES.toLocaleString("en")} are shown. Narrow the search.`,
  timeout: "The search took too long and was stopped. Simplify the pattern, or search fewer files.",
};

export default function SearchPanel() {
  const model = useModel();
  const { canEdit } = useSession();
  const search = searchOf(model);
  const { fields, result, error } = useStore(search);
  const [wantsFilters, setWantsFilters] = useState(false);
  // A filter that is in force is never out of sight.
  const filtering = wantsFilters || Boolean(fields.include || fields.exclude || fields.ignored);
  const input = useRef<HTMLInputElement>(null);
  const tree = useRef<HTMLDivElement>(null);
  useEffect(() => search.freshen(), [search]);
  useArea("files", true, {
    focus() {
      input.current?.focus();
      input.current?.select();
    },
  });

  const text = (name: "query" | "replacement" | "include" | "exclude", label: string) => ({
    className: "input",
    "aria-label": label,
    placeholder: label,
    value: fields[name],
    spellCheck: false,
    autoComplete: "off",
    onChange: (event: { target: HTMLInputElement }) => search.set({ [name]: event.target.value }),
    onKeyDown: (event: KeyboardEvent) => onKeyDown(event, name === "replacement"),
    onFocus: () => filtering && setWantsFilters(true),
  });
  const toggle = (name: "case" | "word" | "regex" | "ignored" | "replacing", icon: LucideIcon) => ({
    icon,
    small: true,
    "aria-pressed": fields[name],
    onClick: () => search.set({ [name]: !fields[name] }),
  });

  function onKeyDown(event: KeyboardEvent, inReplacement: boolean) {
    const switched = event.altKey && SWITCH_KEYS[event.code as keyof typeof SWITCH_KEYS];
    if (event.nativeEvent.isComposing) return;
    if (switched) search.set({ [switched]: !fields[switched] });
    else if (event.key === "ArrowDown") tree.current?.focus();
    else if (event.key !== "Enter") return;
    else if (inReplacement && hasModifier(event.nativeEvent)) void replaceAll(model);
    else void search.run();
    event.preventDefault();
  }

  return (
    <section className="panel side-panel search-panel" aria-label="Search" data-area="files">
      <div className="panel-bar">
        <h2 className="panel-title">Search</h2>
        {canEdit && <IconButton {...toggle("replacing", Replace)} label="Show replace" />}
        <IconButton
          icon={ListFilter}
          label="Filter files"
          small
          aria-pressed={filtering}
          onClick={() => {
            setWantsFilters(!filtering);
            if (filtering) search.set({ include: "", exclude: "", ignored: false });
          }}
        />
        <IconButton icon={RefreshCw} label="Search again" small onClick={() => search.run()} />
      </div>
      <div className="search-field">
        <input
          {...text("query", "Search")}
          ref={input}
          aria-invalid={hasCode(error, "invalid_pattern")}
        />
        <IconButton {...toggle("case", CaseSensitive)} label="Match case (Alt+C)" />
        <IconButton {...toggle("word", WholeWord)} label="Whole words (Alt+W)" />
        <IconButton {...toggle("regex", Regex)} label="Regular expression (Alt+R)" />
      </div>
      {canEdit && fields.replacing && (
        <div className="search-field">
          <input {...text("replacement", "Replace with")} />
          <IconButton
            icon={ReplaceAll}
            label="Replace all"
            small
            disabled={!result?.items.length}
            onClick={() => replaceAll(model)}
          />
        </div>
      )}
      {filtering && (
        <>
          <div className="search-field">
            <input {...text("include", "Files to include")} placeholder="Include: *.py, src" />
          </div>
          <div className="search-field">
            <input {...text("exclude", "Files to exclude")} placeholder="Exclude: tests, *.md" />
            <IconButton {...toggle("ignored", EyeOff)} label="Search ignored files too" />
          </div>
        </>
      )}
      <p className="side-note" role={error ? "alert" : "status"}>
        {error ? messageOf(error) : summary(search)}
      </p>
      {result?.cut && <p className="banner warning">{CUTS[result.cut]}</p>}
      <Results ref={tree} />
    </section>
  );
}

function summary(search: Search): string {
  const { result, searching, fields } = search.state;
  if (!fields.query) return "Type to search the text of every file.";
  if (searching || !result) return "Searching…";
  const counts = result.items.map((file) => search.kept(file).length).filter(Boolean);
  const total = counts.reduce((sum, count) => sum + count, 0);
  const large = result.too_large
    ? ` Passed over ${plural(result.too_large, "file")} above 8 MB.`
    : "";
  if (total > 0) return `${countMatches(total)} in ${plural(counts.length, "file")}.${large}`;
  return `No matches${fields.ignored ? "" : " outside ignored files"}.${large}`;
}
