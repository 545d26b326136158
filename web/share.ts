// A share string is "1." and then the scenario's JSON, deflated (zlib) and in base64url.
// The checksum in zlib is what tells a damaged link from a different scenario.

const version = 1;
const maxScenarioBytes = 8_000_000;

/** Past this many characters, chat apps and servers begin to cut links. */
export const maxLinkLength = 8000;

export async function encodeShare(scenario: object): Promise<string> {
  const deflated = new Blob([JSON.stringify(scenario)]).stream().pipeThrough(new CompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(deflated).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  return `${version}.${base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')}`;
}

/** What goes after the playground's address to open a scenario. */
export async function shareFragment(scenario: object): Promise<string> {
  return `#s=${await encodeShare(scenario)}`;
}

/** Gives the scenario's text, for the core to read. Takes a share string or a whole link. */
export async function decodeShare(share: string): Promise<string> {
  // Mail wraps long links, and sentences end with punctuation.
  const tidied = share.replace(/^.*#s=|\s|%20|%0[AD]/gis, '').replace(/[^\w-]{1,3}$/, '');
  const [, given, payload = ''] = /^(\d+)\.(.*)$/.exec(tidied) ?? [];
  if (Number(given) > version) throw new Error('This link was made by a newer ratescope than this one.');
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller): void {
      size += chunk.length;
      if (size > maxScenarioBytes) throw new RangeError();
      controller.enqueue(chunk);
    },
  });
  try {
    const bytes = Uint8Array.from(atob(payload.replaceAll('-', '+').replaceAll('_', '/')), (c) => c.charCodeAt(0));
    const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
    return await new Response(inflated.pipeThrough(bounded)).text();
  } catch {
    throw new Error(
      size > maxScenarioBytes
        ? `This link unpacks to more than the limit of ${maxScenarioBytes / 1e6} MB.`
        : 'This link is damaged, most likely cut off when it was copied. Ask for it again, or for the scenario file.',
    );
  }
}
