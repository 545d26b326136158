// Every page runs this. It sends whatever is dropped or pasted to the page that reads it.
import { html, nothing, render } from 'lit';
import { type FileKind, handOver, isCurrent, kindOf, linkFor, pastedFile } from './handover.ts';

const kindNames: Record<FileKind, string> = {
  scenario: 'a scenario',
  gateway: 'a gateway’s configuration',
  har: 'a HAR file',
  log: 'an access log',
  telemetry: 'a client’s traces or log',
  jobs: 'a table of job sizes',
  response: 'a response',
  unknown: 'text',
};

const toast = Object.assign(document.createElement('aside'), { className: 'toast row', ariaLabel: 'About your file' });

function say(text: string, offer?: () => void): void {
  const content = html`<span role="status">${text}</span>
    ${offer ? html`<button class="primary" @click=${offer}>Open it there</button>` : nothing}
    <button @click=${() => toast.remove()}>Dismiss</button>`;
  render(content, toast);
  document.body.append(toast);
}

function open(files: File[], kind?: FileKind): void {
  toast.remove();
  handOver(files, kind).catch((cause: Error) => say(cause.message));
}

/** What is pasted into a field stays there, so another page is only offered. */
async function offerElsewhere(file: File): Promise<void> {
  const kind = await kindOf(file);
  const link = linkFor(kind);
  if (!link || isCurrent(link)) toast.remove();
  else say(`That looks like ${kindNames[kind]}, for “${link.textContent}”`, () => open([file], kind));
}

function onPaste(event: ClipboardEvent): void {
  const files = [...(event.clipboardData?.files ?? [])];
  const text = event.clipboardData?.getData('text/plain') ?? '';
  const target = event.composedPath()[0] as HTMLElement;
  if (target instanceof HTMLTextAreaElement) {
    const replacesAll = target.selectionEnd - target.selectionStart === target.value.length;
    if (replacesAll && text.trim()) offerElsewhere(pastedFile(text)).catch(() => toast.remove());
  } else if (!target.matches?.('input:not([type=range])') && !target.isContentEditable && (files[0] || text.trim())) {
    event.preventDefault();
    event.stopPropagation();
    open(files[0] ? files : [pastedFile(text)]);
  }
}

function onDrag(event: DragEvent): void {
  if (!event.dataTransfer?.types.includes('Files')) return;
  event.preventDefault();
  event.stopPropagation();
  document.body.classList.toggle('dropping', event.type === 'dragover');
  if (event.type === 'drop') open([...event.dataTransfer.files]);
}

addEventListener('paste', onPaste, { capture: true });
for (const type of ['dragover', 'dragleave', 'drop'] as const) addEventListener(type, onDrag, { capture: true });
