import { SearchX } from "lucide-react";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";

export function NoMatches({ query, onClear }: { query: string; onClear(): void }) {
  return (
    <div className="panel" role="status">
      <EmptyState
        icon={SearchX}
        title={`Nothing matches “${query.trim()}”`}
        actions={<Button onClick={onClear}>Clear the search</Button>}
      />
    </div>
  );
}
