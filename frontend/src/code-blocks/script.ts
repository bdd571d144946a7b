// The entry of /embed.js, which runs in other people's pages.
import { addControls } from "./block";
import { blockOf } from "./markup";
import { Sandbox } from "./sandbox";

function start(script: HTMLScriptElement): void {
  const source = new URL(script.src);
  // MkDocs can list a script, but cannot give it attributes.
  const setting = (name: string) => script.dataset[name] ?? source.searchParams.get(name);
  const embedId = setting("embed");
  if (!embedId) throw new Error('Forkyard: the script needs data-embed="ID".');
  const sandbox = new Sandbox(new URL(`/e/${encodeURIComponent(embedId)}`, source));
  const choices = { selector: setting("selector"), language: setting("language") };
  let page = location.pathname;

  // Some sites go from page to page by replacing their content.
  function scan() {
    if (page !== location.pathname) sandbox.close();
    page = location.pathname;
    for (const pre of document.querySelectorAll<HTMLElement>("pre:not([data-forkyard])")) {
      const block = blockOf(pre, choices);
      if (!block) continue;
      pre.dataset.forkyard = block.language;
      addControls(block, sandbox);
    }
  }

  let isDue = false;
  const scanSoon = () => {
    if (isDue || document.readyState === "loading") return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      scan();
    });
  };
  new MutationObserver(scanSoon).observe(document, { childList: true, subtree: true });
  document.addEventListener("readystatechange", scanSoon);
  scanSoon();
}

const script = document.currentScript;
if (!(script instanceof HTMLScriptElement)) {
  throw new Error('Forkyard: load embed.js with a script tag that has no type="module".');
}
start(script);
