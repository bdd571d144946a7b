// A transcript shows prompts, what was typed after them, and what that printed.

export type Language = "python" | "bash" | "javascript";

const PROMPTS: Partial<Record<Language, { first: RegExp; more: RegExp }>> = {
  python: { first: /^>>>( |$)/, more: /^\.\.\.( |$)/ },
  bash: { first: /^(\(\S+\) )?(\[?[\w.-]+@[^$\n]*)?\$( |$)/, more: /^>( |$)/ },
};

export function isTranscript(text: string, language: Language): boolean {
  const firstLine = text.split("\n").find((line) => line.trim() && !line.startsWith("#"));
  return PROMPTS[language]?.first.test(firstLine ?? "") ?? false;
}

/** The text less the output that it shows, if it is a transcript. Prompts stay. */
export function typedPart(text: string, language: Language): string {
  const prompts = PROMPTS[language];
  if (!prompts || !isTranscript(text, language)) return text;
  let previous: string | null = null;
  let terminator: string | undefined;
  const isTyped = (line: string) => {
    if (terminator) {
      if (line.replace(prompts.more, "").trim() === terminator) terminator = undefined;
      return true;
    }
    const goesOn = previous !== null && (prompts.more.test(line) || /(\\|&&|\|)$/.test(previous));
    // `npm run` starts its output with "> " too.
    const isOpen = language === "python" || previous === null || isUnfinished(previous);
    previous = prompts.first.test(line) || (goesOn && isOpen) ? line : null;
    if (previous && language === "bash")
      terminator = /(?<!<)<<-? *["']?([a-z_]\w*)/i.exec(line)?.[1];
    return previous !== null;
  };
  return text.split("\n").filter(isTyped).join("\n");
}

function isUnfinished(command: string): boolean {
  const isOdd = (quote: string) => command.split(quote).length % 2 === 0;
  const opens = /[\\|&({]$|^> |\b(do|then)$|\$ (for|while|if|case) (?!.*(done|fi|esac)$)/;
  return opens.test(command) || isOdd('"') || isOdd("'");
}

/** What to run, in turn. Python shows only a run's last value, so each statement is one. */
export function stepsOf(typed: string, language: Language): string[] {
  const prompts = PROMPTS[language];
  if (!prompts || !isTranscript(typed, language)) return [typed];
  const steps: string[][] = [];
  for (const line of typed.split("\n")) {
    const isFirst = prompts.first.test(line);
    if (steps.length === 0 || (isFirst && language === "python")) steps.push([]);
    steps.at(-1)?.push(line.replace(isFirst ? prompts.first : prompts.more, ""));
  }
  return steps.map((lines) => lines.join("\n")).filter((step) => step.trim());
}
