import { CodeXml } from "lucide-react";
import { Loaded } from "../pages/Loaded";
import { Section } from "../pages/Section";
import { EmptyState } from "../ui/EmptyState";
import { EmbedCard } from "./EmbedCard";
import { useEmbeds } from "./useEmbeds";

export function Embeds() {
  const embeds = useEmbeds();
  return (
    <Section
      title="Embeds"
      about="An embed puts a sandbox in any web page. Each reader gets a private fork, with no account."
    >
      <Loaded load={embeds} what="your embeds">
        {(rows) =>
          rows.length === 0 ? (
            <NoEmbeds />
          ) : (
            rows.map((embed) => (
              <EmbedCard key={embed.id} embed={embed} onChanged={embeds.reload} />
            ))
          )
        }
      </Loaded>
    </Section>
  );
}

function NoEmbeds() {
  const sandboxes = (
    <a className="button" href="/">
      Your sandboxes
    </a>
  );
  return (
    <div className="panel">
      <EmptyState icon={CodeXml} title="No embeds yet" actions={sandboxes}>
        Open a sandbox and press Embed. You get one line to paste into your page.
      </EmptyState>
    </div>
  );
}
