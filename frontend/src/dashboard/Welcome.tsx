import { GitFork } from "lucide-react";
import { CodeBlock } from "../pages/CodeBlock";
import { EmptyState } from "../ui/EmptyState";
import { CreateButton } from "./NewSandbox";

const EXAMPLE = `curl -X POST ${location.origin}/api/v1/sandboxes \\
  -H "Authorization: Bearer $FORKYARD_API_KEY"`;

export function Welcome() {
  return (
    <div className="panel welcome">
      <EmptyState
        icon={GitFork}
        title="Start with a sandbox"
        actions={<CreateButton>Create a sandbox</CreateButton>}
      >
        A sandbox is a Linux computer of your own, with an editor, terminals and sudo. Fork it
        before you try something risky: the copy has the whole disk. Or begin with a{" "}
        <a href="/templates">starter</a>. To teach, make a <a href="/classrooms">classroom</a>.
      </EmptyState>
      <div className="welcome-api">
        <div>
          <h2>Or from a script or an agent</h2>
          <p className="muted">
            Put an <a href="/keys">API key</a> in <code>FORKYARD_API_KEY</code> and run this. The
            sandbox appears here as it starts.
          </p>
        </div>
        <CodeBlock label="command">{EXAMPLE}</CodeBlock>
      </div>
    </div>
  );
}
