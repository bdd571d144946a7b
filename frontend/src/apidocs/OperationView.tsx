import { CodeBlock } from "../pages/CodeBlock";
import { curlExample } from "./curl";
import { Disclosure, Fields, Parameters } from "./Fields";
import { type Content, type Operation, objectIn } from "./openapi";
import { Prose } from "./Prose";

export function Method({ method }: { method: string }) {
  return (
    <span className="method" data-method={method}>
      {method}
    </span>
  );
}

export function OperationView({ operation }: { operation: Operation }) {
  const { operationId: id, summary, method, path, parameters = [], requestBody } = operation;
  const answers = Object.entries(operation.responses).filter(([status]) => status !== "default");
  return (
    <article id={id} className="operation" aria-label={summary}>
      <header>
        <h3>
          <a href={`#${id}`}>{summary}</a>
        </h3>
        <p className="operation-path">
          <Method method={method} /> {path}
        </p>
      </header>
      <div>
        <Prose text={operation.description} />
        {parameters.length > 0 && (
          <>
            <h4>Parameters</h4>
            <Parameters parameters={parameters} />
          </>
        )}
        {requestBody && (
          <>
            <h4>Body</h4>
            <Prose text={requestBody.description} />
            <Payload content={requestBody.content} input />
          </>
        )}
      </div>
      <div>
        <CodeBlock label="example">{curlExample(operation)}</CodeBlock>
        <h4>Answers</h4>
        {answers.map(([status, answer]) => (
          <Answer key={status} status={status} {...answer} />
        ))}
        <p className="answer">
          <b>4xx, 5xx</b> <a href="#errors">An error</a>
        </p>
      </div>
    </article>
  );
}

function Answer(props: { status: string; description: string; content?: Content }) {
  const title = (
    <div className="answer">
      <b>{props.status}</b> <Prose text={props.description} />
    </div>
  );
  if (!props.content) return title;
  return (
    <Disclosure summary={title}>
      <Payload content={props.content} />
    </Disclosure>
  );
}

function Payload({ content, input }: { content: Content; input?: boolean }) {
  return Object.entries(content).map(([mediaType, { schema }]) => (
    <div key={mediaType}>
      {mediaType !== "application/json" && <Prose text={`Content type: \`${mediaType}\``} />}
      {schema && objectIn(schema) && <Fields schema={schema} input={input} />}
    </div>
  ));
}
