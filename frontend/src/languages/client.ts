import { LSPClient } from "@codemirror/lsp-client";
import type * as lsp from "vscode-languageserver-protocol";
import { baseName } from "../files/paths";
import { Diagnostics } from "./diagnostics";
import { sanitizeHTML } from "./documentation";
import { frame, Unframer } from "./framing";
import { uriOf } from "./positions";
import { OpenFiles } from "./workspace";

/** A first answer may have to wait for a whole project to be read, on a busy host. */
const TIMEOUT_MS = 60_000;
/** ContentModified and ServerCancelled. */
const CANCELLED = [-32801, -32802];
const MOST_ATTEMPTS = 5;

const CAPABILITIES: lsp.ClientCapabilities = {
  textDocument: {
    completion: {
      completionItem: {
        labelDetailsSupport: true,
        resolveSupport: { properties: ["documentation", "detail", "additionalTextEdits"] },
      },
    },
    diagnostic: { tagSupport: { valueSet: [1] } },
    publishDiagnostics: { versionSupport: true, tagSupport: { valueSet: [1] } },
    rename: { prepareSupport: true },
  },
  workspace: {
    diagnostics: { refreshSupport: true },
    // The sandbox's side sends these, for every source file.
    didChangeWatchedFiles: { dynamicRegistration: true },
  },
};

/** The conversation with one run of a server. */
export class Client extends LSPClient {
  declare workspace: OpenFiles;
  readonly diagnostics: Diagnostics;
  readonly #send: (message: string) => void;
  readonly #unframer = new Unframer();
  #isClosed = false;
  #deliver: (message: string) => void = () => {};

  constructor(root: string, write: (bytes: Uint8Array) => void) {
    super({
      rootUri: uriOf(root),
      timeout: TIMEOUT_MS,
      sanitizeHTML,
      workspace: (client) => new OpenFiles(client),
      extensions: [{ clientCapabilities: CAPABILITIES }],
      notificationHandlers: {
        "textDocument/publishDiagnostics": (_, params) => this.diagnostics.publish(params),
        "window/logMessage": () => true,
      },
    });
    this.diagnostics = new Diagnostics(this);
    let isFirst = true;
    this.#send = (message) => {
      if (this.#isClosed) return; // The socket may lead to another run by now.
      for (const piece of frame(isFirst ? amended(message, root) : message)) write(piece);
      isFirst = false;
    };
    this.connect({
      send: this.#send,
      subscribe: (handler) => {
        this.#deliver = handler;
      },
      unsubscribe: () => {},
    });
  }

  close(): void {
    this.#isClosed = true;
    this.diagnostics.close();
  }

  /** Takes the server's output. Throws if it is not the protocol. */
  read(bytes: Uint8Array): void {
    for (const text of this.#unframer.read(bytes)) {
      const { id, method } = JSON.parse(text);
      if (id === undefined || !isAcknowledged(method)) this.#deliver(text);
      else this.#send(JSON.stringify({ jsonrpc: "2.0", id, result: null }));
      if (method === "workspace/diagnostic/refresh") this.diagnostics.refresh();
    }
  }

  override async request<Params, Result>(method: string, params: Params): Promise<Result> {
    const { version } = this.workspace;
    for (let attempts = 1; ; attempts++) {
      try {
        return await super.request<Params, Result>(method, params);
      } catch (error) {
        const { code, message } = error as lsp.ResponseError;
        // Each save is a change on disk, which cancels what the server was doing.
        const stillHolds = CANCELLED.includes(code) && this.workspace.version === version;
        if (stillHolds && attempts < MOST_ATTEMPTS) continue;
        // The library would leave this one's failure unhandled.
        if (method === "textDocument/signatureHelp") return null as Result;
        throw new Error(String(message).slice(0, 500));
      }
    }
  }
}

/** The `initialize` request, with what the library has no options for. */
function amended(request: string, root: string): string {
  const message = JSON.parse(request);
  message.params.workspaceFolders = [{ uri: uriOf(root), name: baseName(root) }];
  // Every item is to come whole, with no defaults to fill in.
  message.params.capabilities.textDocument.completion.completionList = undefined;
  return JSON.stringify(message);
}

/** The library refuses every request from a server. These need only a yes. */
function isAcknowledged(method: unknown): boolean {
  return /^client\/(un)?registerCapability$|\/refresh$/.test(String(method));
}
