import { html, render, type SVGTemplateResult, svg } from 'lit';
import sceneCss from '../../internal/figure/svg/scene.css';
import theme from '../../internal/figure/svg/theme.css';
import type { Poster, Scene } from '../core/generated/figure.ts';
import { drawScene } from './scene.ts';

const schemes = ':root{color-scheme:light dark}#light:target{color-scheme:light}#dark:target{color-scheme:dark}';

/** A poster's labels are already fitted. */
function drawPart({ shapes, labels }: Scene): SVGTemplateResult {
  const placed = labels.map((label) => ({ ...label, text: label.text.message }));
  return drawScene(shapes, placed);
}

/** The poster as a file that stands alone, like the one from `ratescope simulate --svg`. */
export function posterFile({ width, height, description, parts }: Poster): string {
  const holder = document.createElement('div');
  render(
    html`<svg viewBox="0 0 ${width} ${height}" width=${width} height=${height} role="img" aria-label=${description}>
      <g id="light"><g id="dark"><path class="backdrop" d="M0 0H${width}V${height}H0z"></path>
      ${parts.map(({ x, y, scene }) => svg`<g transform="translate(${x} ${y})">${drawPart(scene)}</g>`)}</g></g>
    </svg>`,
    holder,
  );
  const root = holder.firstElementChild as SVGElement;
  const style = document.createElementNS(root.namespaceURI, 'style');
  style.textContent = `${schemes}${theme}${sceneCss}`;
  root.prepend(style);
  // The comments are Lit's markers, and control characters in a name would make the file invalid XML.
  return new XMLSerializer().serializeToString(root).replace(/<!--.*?-->|[^\P{Cc}\n]/gu, '');
}
