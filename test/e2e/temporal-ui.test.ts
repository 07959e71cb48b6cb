// The Temporal UI in a real browser, as an operator uses it.
// SCREENSHOT=docs/temporal-ui.png saves the picture in the README again.
import { startSandbox } from '../support/sandbox.js';
import { until } from '../../sandbox/until.js';
import { findBrowser, NO_BROWSER, openBrowser } from '../support/browser.js';
import { RECORDS, Stage } from '../support/stage.js';

const isLeftOut = !findBrowser() && !process.env.REQUIRE_BROWSER;
if (isLeftOut) process.stderr.write(`\nThe test of the Temporal UI was left out. ${NO_BROWSER}\n`);

(isLeftOut ? describe.skip : describe)('the Temporal UI', () => {
  const stage = new Stage([]);
  let browser, page;

  beforeAll(async () => {
    browser = await openBrowser();
    page = browser.page;
    stage.sandbox = await startSandbox({ bootSeconds: 0.3, workerArgs: ['--drain-settle=300ms'] });
    await stage.applyGroup('web', { maxNodes: 5 });
    await stage.deploy('shop', 2);
  });
  afterAll(() => Promise.all([browser?.close(), stage.sandbox?.stop()]));

  async function open(workflowId) {
    await page.getByRole('link', { name: 'Workflows', exact: true }).click();
    await page.getByRole('link', { name: workflowId, exact: true }).click();
    await page.getByRole('heading', { name: workflowId }).waitFor();
  }

  /** The details are in a frame, and the R key asks the workflow for them again. */
  async function untilDetails(pattern) {
    await page.getByRole('tab', { name: 'User Metadata' }).click();
    let details = '';
    const read = async () => {
      const frame = page.frameLocator('iframe').last();
      details = await frame
        .locator('body')
        .innerText()
        .catch(() => '');
      if (pattern.test(details)) return true;
      // Each press loads the frame anew, and presses in quick succession would starve it.
      await page.keyboard.press('r', { delay: 500 });
      return false;
    };
    await until(`the page to say ${pattern}`, read, 60_000).catch((error) => {
      throw new Error(`${error.message}. It says:\n${details}`);
    });
    return details;
  }

  async function signal(name, input) {
    await page.getByRole('button', { name: 'More Actions' }).click();
    await page.getByRole('menuitem', { name: 'Send a Signal' }).click();
    const dialog = page.getByRole('dialog');
    await dialog.getByRole('button', { name: 'Select a signal' }).click();
    await page.getByRole('option', { name: new RegExp(`^${name}`) }).click();
    await dialog.locator('[contenteditable=true]').fill(input);
    await dialog.getByRole('button', { name: 'Submit' }).click();
  }

  test('shows how a group has scaled, takes a signal, and tells what became of a machine', async () => {
    await page.goto(stage.sandbox.temporalUi);
    await stage.untilReady(2);
    await open('nodegroup/default/web');
    expect(await untilDetails(/^\s*2 of 2 machines ready/)).toMatch(
      /web-\w+ is Ready: .*Size 1, bought for 1 pod of default\/shop/,
    );

    await signal('resize', '3');
    const records = await stage.untilReady(3);
    expect((await stage.group('web')).spec.replicas).toBe(3);
    expect(await untilDetails(/^\s*3 of 3 machines ready, pinned at 3, for 60.00/)).toContain(
      'Signal resize: Pinned the size at 3',
    );
    await untilDetails(/Scale up by 2 of size 1, .*bought for 1 pod.*Scale up by 1 of size 1/s);
    if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });

    const { metadata, status } = records.find(({ spec }) => spec.grant.pods?.length);
    const link = page.frameLocator('iframe').last().getByRole('link', { name: metadata.name });
    [page] = await Promise.all([page.context().waitForEvent('page'), link.click()]);
    expect(await untilDetails(/Ready since/)).toMatch(
      new RegExp(
        `20.00 a month in default/web, bought for 1 pod.*${status.nodeName}.*Pending`,
        's',
      ),
    );

    await stage.api.delete(`${RECORDS}/${metadata.name}`);
    expect(await untilDetails(/Gone\./)).toMatch(
      /Removed node .*Evicted default\/shop-.*Terminating.*Deleting/s,
    );
  });
});
