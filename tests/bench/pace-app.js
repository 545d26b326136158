import { createServer } from 'node:http';

// An API with room to spare. It has a process of its own, as a real one does, so a direct request crosses between processes too.
const [port, body] = process.argv.slice(2);
const reset = Math.ceil(Date.now() / 1000) + 3600;
let left = 1e6;

createServer((request, response) => {
  const headers = {
    'Content-Type': 'application/json',
    'X-RateLimit-Limit': 1e6,
    'X-RateLimit-Remaining': --left,
    'X-RateLimit-Reset': reset,
  };
  request.resume().on('end', () => response.writeHead(200, headers).end(body));
}).listen(Number(port), '127.0.0.1');
