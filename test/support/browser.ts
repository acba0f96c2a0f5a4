import { chromium } from 'playwright-core';
import which from 'which';
import { describeSlowIf } from './needs.js';

const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => which.sync(name, { nothrow: true }))
  .find(Boolean);

/** `describe` for tests in a browser. They are slow, and skipped unless Chromium is on PATH. */
export const describeBrowser = (title, body) => describeSlowIf(executablePath, 'chromium', title, body);

/**
 * Call inside `describeBrowser`. Gives an opener of pages in one headless Chromium, which ends with the block.
 * Each page comes with the addresses that it requested and the errors that it logged. `options` are Playwright's.
 */
export function useBrowser() {
  let browser;
  before(async () => (browser = await chromium.launch({ executablePath, args: ['--disable-quic'] })));
  after(() => browser?.close());
  return async (url, options = {}) => {
    const page = await browser.newPage(options);
    page.setDefaultTimeout(90_000);
    const [requests, errors] = [[], []];
    page.on('request', (request) => requests.push(request.url()));
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    await page.goto(url);
    return { page, requests, errors };
  };
}
