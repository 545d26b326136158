import { adoptStyles, html, render, unsafeCSS } from 'lit';
import type { File as NamedText } from '../core/generated/config.ts';
import { CoreError } from '../core/protocol.ts';
import { controlStyles } from '../styles.ts';
import { readPolicyFiles } from './files.ts';
import gatewayCss from './gateway.css';

/** The gateways to choose from, if an error says that the files have the limits of several. */
export function gatewaysIn(error: unknown): string[] | undefined {
  const isChoice = error instanceof CoreError && error.detail.code === 'gateway.several_gateways';
  return isChoice ? String(error.detail.params?.names).split(', ') : undefined;
}

/** Resolves to "" if the user chooses none. */
function ask(question: string, names: string[]): Promise<string> {
  const dialog = document.createElement('dialog');
  dialog.setAttribute('aria-labelledby', 'title');
  render(
    html`<h2 id="title">Choose a gateway</h2>
      <p>${question}</p>
      <form method="dialog" class="row">
        ${names.map((name) => html`<button class="primary" value=${name}>${name}</button>`)} <button value="">Cancel</button>
      </form>`,
    dialog,
  );
  const host = document.body.appendChild(document.createElement('div'));
  const root = host.attachShadow({ mode: 'open' });
  adoptStyles(root, [controlStyles, unsafeCSS(gatewayCss)]);
  root.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => {
      host.remove();
      resolve(dialog.returnValue);
    });
  });
}

const chosen = new WeakMap<File[], string>();

/** Opens a policy's files. Where they have the limits of several gateways, it asks once which one is meant. */
export async function openPolicy<Opened>(
  given: File[],
  open: (policy: { files: NamedText[]; gateway?: string }) => Promise<Opened>,
): Promise<Opened> {
  const files = await readPolicyFiles(given);
  try {
    return await open({ files, gateway: chosen.get(given) });
  } catch (error) {
    const names = gatewaysIn(error);
    const gateway = names && (await ask((error as Error).message, names));
    if (!gateway) throw error;
    chosen.set(given, gateway);
    return open({ files, gateway });
  }
}
