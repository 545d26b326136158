import { type CSSResult, type SVGTemplateResult, svg, unsafeCSS } from 'lit';
import sceneCss from '../../internal/figure/svg/scene.css';
import type { Shape } from '../core/generated/figure.ts';
import type { PlacedLabel } from './labels.ts';

export const sceneStyles: CSSResult = unsafeCSS(sceneCss);

export function drawShape(shape: Shape): SVGTemplateResult {
  return svg`<path class=${shape.class} d=${shape.path}></path>`;
}

export function drawScene(shapes: Shape[], labels: PlacedLabel[]): SVGTemplateResult {
  return svg`${shapes.map(drawShape)}${labels.map(
    (label) => svg`<text class=${label.class} x=${label.x} y=${label.y}>${label.text}</text>`,
  )}`;
}
