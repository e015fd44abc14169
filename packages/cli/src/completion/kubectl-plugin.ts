#!/usr/bin/env node
// kubectl completes `kubectl snug` by running the program `kubectl_complete-snug`, which this is.
import { answerFor } from './answer.ts';

process.stdout.write(await answerFor(process.argv.slice(2)), () => process.exit(0));
