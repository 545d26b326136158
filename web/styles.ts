import { type CSSResult, unsafeCSS } from 'lit';
import controls from './controls.css';

/** Buttons, fields, tables and a few utility classes, for every component's shadow root. */
export const controlStyles: CSSResult = unsafeCSS(controls);
