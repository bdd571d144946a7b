import { useEffect, useState } from "react";
import { useLoad } from "../api/useLoad";
import { Loaded } from "../pages/Loaded";
import { NoMatches } from "../pages/NoMatches";
import { matches, SearchBox } from "../pages/SearchBox";
import { Fields } from "./Fields";
import { Method, OperationView } from "./OperationView";
import { type Api, loadApi, type Operation, SCHEMA_URL } from "./openapi";
import { Prose } from "./Prose";

type Group = [tag: string, operations: Operation[]];

export function Reference() {
  return (
    <Loaded load={useLoad(loadApi)} what="the API reference">
      {(api) => <Manual api={api} />}
    </Loaded>
  );
}

function Manual({ api }: { api: Api }) {
  const [query, setQuery] = useState("");
  const groups = byTag(
    api.operations.filter(({ summary, method, path }) => matches(query, [summary, method, path])),
  );

  // The browser looked for the link's target before there was one.
  useEffect(() => {
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  }, []);

  return (
    <div className="reference">
      <aside>
        <SearchBox label="Search the API" value={query} onChange={setQuery} />
        <Contents groups={groups} />
      </aside>
      <div>
        {!query && <Introduction api={api} />}
        {groups.length === 0 && <NoMatches query={query} onClear={() => setQuery("")} />}
        {groups.map(([tag, operations]) => (
          <section key={tag}>
            <h2>{tag}</h2>
            {operations.map((operation) => (
              <OperationView key={operation.operationId} operation={operation} />
            ))}
          </section>
        ))}
        {api.problem && (
          <section id="errors">
            <h2>Errors</h2>
            <Prose text="Every error has the content type `application/problem+json`." />
            <Fields schema={api.problem} />
          </section>
        )}
      </div>
    </div>
  );
}

function Introduction({ api }: { api: Api }) {
  return (
    <section>
      <h1>
        API reference <span className="tag">{api.info.version}</span>
      </h1>
      <Prose text={api.info.description} />
      <p className="prose">
        The examples read an <a href="/keys">API key</a> from <code>FORKYARD_API_KEY</code>, and ids
        from variables such as <code>SANDBOX_ID</code>. To generate a client, use the{" "}
        <a href={SCHEMA_URL}>OpenAPI schema</a>.
      </p>
    </section>
  );
}

function Contents({ groups }: { groups: Group[] }) {
  return (
    <nav aria-label="Operations">
      {groups.map(([tag, operations]) => (
        <div key={tag}>
          <p>{tag}</p>
          {operations.map(({ operationId, method, summary }) => (
            <a key={operationId} href={`#${operationId}`} title={summary}>
              <span className="truncate">{summary}</span>
              <Method method={method} />
            </a>
          ))}
        </div>
      ))}
    </nav>
  );
}

function byTag(operations: Operation[]): Group[] {
  const groups = new Map<string, Operation[]>();
  for (const operation of operations) {
    const tag = operation.tags?.[0] ?? "Other";
    groups.set(tag, [...(groups.get(tag) ?? []), operation]);
  }
  return [...groups];
}
