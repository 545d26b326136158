import { css } from 'lit';
import { TrafficView } from '../../../web/traffic/view.ts';

class TrafficPage extends TrafficView {
  static override styles = [
    TrafficView.styles,
    css`
      :host {
        height: max(30rem, 100dvh - 10.5rem);
        border: 1px solid var(--rs-border);
        border-radius: var(--rs-radius);
        font-size: 13px;
      }
      @media (width < 760px) {
        :host {
          height: 96dvh;
        }
      }
    `,
  ];

  override playground: string = new URL('../index.html', location.href).href;
}

customElements.define('rs-traffic-page', TrafficPage);
