// The system's Chromium. It is pointed only at the console, and a page that asks any other origin fails the test.
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { systemPackages } from '../tools/system.ts';
import { onPath } from '../tools/tools.ts';

const QUIET = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'];

export const PAGES = [
  '',
  'snapshots',
  'browse',
  'restores',
  'policies',
  'schedules',
  'repositories',
  'replications',
  'maintenance',
  'topology',
  'doctor',
  'gates',
];
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true };

export async function startBrowser() {
  await systemPackages('chromium');
  const args = [...QUIET, '--disable-gpu', '--no-proxy-server'];
  const browser = await chromium.launch({ executablePath: onPath('chromium'), args });
  /** Script errors, breaches of the content policy, alerts, and requests to elsewhere. */
  const complaints = [];
  return {
    complaints,
    close: () => browser.close(),
    /** A page of its own profile. `options` are those of a Playwright context. */
    async open(url, options = {}) {
      const context = await browser.newContext({ viewport: { width: 1360, height: 860 }, ...options });
      context.setDefaultTimeout(120_000);
      const page = await context.newPage();
      page.on('pageerror', (error) => complaints.push(error.message));
      page.on('dialog', (dialog) => complaints.push(`alert: ${dialog.message()}`) && dialog.dismiss());
      page.on('console', (line) => /Content Security Policy/.test(line.text()) && complaints.push(line.text()));
      page.on('request', (request) => {
        const isOwn = request.url().startsWith(new URL(url).origin) || request.url().startsWith('data:');
        if (!isOwn) complaints.push(`request: ${request.url()}`);
      });
      await page.goto(url);
      return page;
    },
  };
}

/** What axe finds against WCAG 2.2 A and AA and its own best practices, and whether the page is wider than the screen. */
export async function barriersOn(page) {
  await page.evaluate(`window.axe || (() => { ${axe.source} })()`);
  const tags = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa', 'best-practice'];
  const { violations } = await page.evaluate(
    `axe.run({ runOnly: ${JSON.stringify(tags)}, resultTypes: ['violations'], preload: false })`,
  );
  const isTooWide = await page.evaluate('document.documentElement.scrollWidth > innerWidth');
  const found = violations.map(
    ({ id, nodes: [{ html, failureSummary }] }) => `${id}: ${html.slice(0, 160)} ${failureSummary}`,
  );
  return [...found, ...(isTooWide ? ['it scrolls sideways'] : [])].map((each) => `${page.url()}: ${each}`);
}

/** Presses Tab until the control with this text has the focus, and then `key`. */
export async function pressOn(page, text, key = 'Enter') {
  for (let tabs = 0; tabs < 200; tabs++) {
    const name = await page.evaluate(
      '(({ ariaLabel, textContent }) => ariaLabel ?? textContent.trim())(document.activeElement)',
    );
    if (name === text) return page.keyboard.press(key);
    await page.keyboard.press('Tab');
  }
  throw new Error(`The Tab key does not reach "${text}".`);
}
