import { core, type MockRequest, type Reply } from './core.ts';
import type { Sandbox } from './sandbox.ts';

export { Sandbox } from './sandbox.ts';

interface Env {
  SANDBOXES: DurableObjectNamespace<Sandbox>;
  SANDBOX_SECONDS: number | string;
}

type Stub = DurableObjectStub<Sandbox>;

/** Stops one chunk past the core's bound, which is enough for the core to refuse it. */
async function readBody(stream: ReadableStream<Uint8Array> | null): Promise<{ body: string; body_bytes: number }> {
  if (!stream) return { body: '', body_bytes: 0 };
  const [decoder, most] = [new TextDecoder(), core.maxBody()];
  let [body, size] = ['', 0];
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > most) return { body: '', body_bytes: size };
    body += decoder.decode(chunk, { stream: true });
  }
  return { body, body_bytes: size };
}

async function createSandbox(env: Env): Promise<Stub> {
  const id = env.SANDBOXES.newUniqueId();
  const sandbox = env.SANDBOXES.get(id);
  await sandbox.create(`/mock/${id}/`, Date.now() + Math.round(Number(env.SANDBOX_SECONDS) * 1000));
  return sandbox;
}

/** Only an id that this namespace made is accepted, so nobody can choose one that others might guess. */
function findSandbox(env: Env, id: string): Stub | undefined {
  try {
    return env.SANDBOXES.get(env.SANDBOXES.idFromString(id));
  } catch {
    return undefined;
  }
}

function waited(ms: number, signal: AbortSignal): Promise<boolean> {
  return scheduler.wait(ms, { signal }).then(
    () => true,
    () => false,
  );
}

/** Sends the events one by one, and lands before the last, so that the caller's next request finds the slot free. */
async function stream(reply: Reply, to: WritableStream, land: (aborted: boolean) => Promise<void>): Promise<void> {
  const [writer, encoder] = [to.getWriter(), new TextEncoder()];
  const events = reply.body.split(/(?<=\n\n)/);
  const last = events.pop();
  try {
    for (const event of events) {
      await writer.write(encoder.encode(event));
      await scheduler.wait((reply.stream_ms ?? 0) / events.length);
    }
  } catch {
    return land(true);
  }
  await land(false);
  await writer.write(encoder.encode(last));
  await writer.close();
}

function respond({ status, headers, body }: Reply, content: BodyInit = body): Response {
  return new Response(content || null, { status, headers });
}

async function answer(request: Request, env: Env, url: URL, context: ExecutionContext): Promise<Response> {
  const [id = '', ...segments] = url.pathname.split('/').slice(2);
  const call: MockRequest = {
    method: request.method,
    host: url.host,
    path: `/${segments.join('/')}`,
    query: url.search.slice(1),
    headers: [...request.headers],
    address: request.headers.get('CF-Connecting-IP') ?? '',
    ...(await readBody(request.body)),
  };
  // Only two paths create a sandbox, so that a rule on the path can limit them.
  const creates = request.method === 'POST' && id === '' && segments.length === 0;
  const sandbox = creates ? await createSandbox(env) : findSandbox(env, id);
  if (!sandbox) return respond(core.handle('', call).reply);
  const reply = (await sandbox.handle(call)) as Reply;
  if (reply.delay_ms === 0) return respond(reply);
  const land = async (aborted: boolean): Promise<void> => {
    if (reply.flight) await sandbox.finish(call.path, reply.flight, aborted);
  };
  const stayed = await waited(reply.delay_ms - (reply.stream_ms ?? 0), request.signal);
  if (!stayed || !reply.stream_ms) {
    await land(!stayed);
    return respond(reply);
  }
  const { readable, writable } = new TransformStream();
  context.waitUntil(stream(reply, writable, land));
  return respond(reply, readable);
}

export default {
  async fetch(request: Request, env: Env, context: ExecutionContext): Promise<Response> {
    const url = new URL(request.url);
    // The site's files are static assets, which are served before this runs.
    if (!`${url.pathname}/`.startsWith('/mock/')) return new Response('Not found\n', { status: 404 });
    const answering = answer(request, env, url, context);
    // Without this, a caller that leaves would end the work that frees its slot.
    context.waitUntil(answering);
    return answering;
  },
} satisfies ExportedHandler<Env>;
