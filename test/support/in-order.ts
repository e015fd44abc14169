/**
 * For a suite whose tests build on one another: those after a failure are skipped.
 * Mocha's `bail` would end every other file of a parallel run too.
 */
export function stopAtFirstFailure(): void {
  let failed: string | undefined;
  beforeEach(function () {
    if (failed === undefined) return;
    console.log(`      Skipped: it builds on "${failed}", which failed.`);
    this.skip();
  });
  afterEach(function () {
    if (this.currentTest?.isFailed()) failed ??= this.currentTest.title;
  });
}
