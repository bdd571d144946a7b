import { readdirSync } from "node:fs";
import { build, defineConfig } from "vite";

// Each src/FEATURE/main.ts(x) is an entry, which a Django template loads with {% entry %}.
const entries = readdirSync("src", { recursive: true })
  .filter((path) => /^[^/]+\/main\.tsx?$/.test(path))
  .map((path) => [path.split("/")[0], `src/${path}`]);

const outDir = "../ide/static/app";

// Other sites load /embed.js as a classic script, so it is one file that shares nothing.
const codeBlocks = {
  name: "code-blocks",
  async writeBundle() {
    const output = { format: "iife", entryFileNames: "embed.js" };
    const rolldownOptions = { input: "src/code-blocks/script.ts", output };
    await build({
      configFile: false,
      logLevel: "warn",
      build: { outDir, emptyOutDir: false, rolldownOptions },
    });
  },
};

export default defineConfig({
  base: "/static/app/",
  plugins: [codeBlocks],
  build: {
    outDir,
    emptyOutDir: true,
    manifest: "manifest.json",
    // A content security policy should not have to allow data: URLs.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    // The workbench holds the editor and the terminal. What counts is its compressed size.
    chunkSizeWarningLimit: 1100,
    reportCompressedSize: false,
    rolldownOptions: {
      input: Object.fromEntries(entries),
      // Or else each icon that two screens share would be a request of its own.
      output: {
        codeSplitting: { groups: [{ name: "icons", test: /node_modules\/lucide-react\// }] },
      },
      // React libraries say "use client", which means nothing without server components.
      checks: { moduleLevelDirective: false },
    },
  },
});
