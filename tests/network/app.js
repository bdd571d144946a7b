// The app behind the previews in these tests. It runs in a sandbox: `node app.js PORT ADDRESS`.
const { createHash } = require("node:crypto");
const { createServer } = require("node:http");

let release = () => {};

const server = createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://app");
  if (pathname === "/events") {
    response.writeHead(200, { "Content-Type": "text/event-stream" }).write("data: first\n\n");
    release = () => response.end("data: last\n\n");
  } else if (pathname === "/release") {
    response.end(release() && "");
  } else if (pathname === "/headers") {
    response.writeHead(302, [...searchParams].flat()).end();
  } else if (pathname === "/refuse") {
    response.writeHead(413).end("too large");
  } else if (pathname === "/cut") {
    response.write("a part", () => request.socket.destroy());
  } else if (pathname === "/zeros") {
    for (let sent = 0; sent < 300; sent++) {
      await new Promise((resume) => response.write(Buffer.alloc(2 ** 20), resume));
    }
    response.end();
  } else {
    let size = 0;
    for await (const piece of request) size += piece.length;
    response.end(JSON.stringify({ url: request.url, headers: request.headers, size }));
  }
});

// A WebSocket that sends back each frame, less its mask.
server.on("upgrade", (request, socket) => {
  const key = `${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
  const head = [
    ...["HTTP/1.1 101 OK", "Connection: Upgrade", "Upgrade: websocket"],
    `Sec-WebSocket-Accept: ${createHash("sha1").update(key).digest("base64")}`,
    `Sec-WebSocket-Protocol: ${request.headers["sec-websocket-protocol"]}`,
    `X-Origin: ${request.headers.origin}`,
  ];
  socket.write(`${head.join("\r\n")}\r\n\r\n`);
  let unread = Buffer.alloc(0);
  socket.on("error", () => {});
  socket.on("data", (data) => {
    unread = Buffer.concat([unread, data]);
    const isLong = (unread[1] & 127) === 127;
    const start = isLong ? 14 : 6;
    const size = isLong ? unread.readUInt32BE(6) : unread[1] & 127;
    if (unread.length < start + size) return;
    const payload = unread.subarray(start).map((byte, at) => byte ^ unread[start - 4 + (at % 4)]);
    unread[1] &= 127;
    socket.write(Buffer.concat([unread.subarray(0, start - 4), payload]));
    if ((unread[0] & 15) === 8) socket.end();
    unread = Buffer.alloc(0);
  });
});

server.listen(process.argv[2], process.argv[3]);
