// This page lives as long as DevTools does, and the panel only from when it is first shown, so the capture is here.
import { DevToolsCapture } from './capture.ts';

const capture: DevToolsCapture = new DevToolsCapture();

chrome.devtools.panels.create('Rate limits', 'icons/32.png', 'panel.html', (panel) => {
  panel.onShown.addListener((view) => {
    view.capture = capture;
    view.dispatchEvent(new Event('capture'));
    capture.setShown(true);
  });
  panel.onHidden.addListener(() => capture.setShown(false));
});
