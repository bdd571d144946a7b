/** The part of noVNC that is used here. It ships no types, and the published ones are for 1.6. */
declare module "@novnc/novnc" {
  export interface Channel {
    binaryType: string;
    protocol: string;
    readyState: string;
    send(bytes: Uint8Array): void;
    close(): void;
    onopen: (() => void) | null;
    onmessage: ((event: { data: ArrayBufferLike }) => void) | null;
    onerror: (() => void) | null;
    onclose?: (event: { code: number }) => void;
  }

  export default class RFB extends EventTarget {
    constructor(target: HTMLElement, channel: Channel);
    background: string;
    qualityLevel: number;
    scaleViewport: boolean;
    viewOnly: boolean;
    clipboardPasteFrom(text: string): void;
    disconnect(): void;
    focus(options?: FocusOptions): void;
    sendKey(keysym: number, code: string | null, down?: boolean): void;
  }
}
