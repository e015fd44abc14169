export { diagnose, type Diagnosis } from './doctor.ts';
export { warnOfFakeNodes } from './pods.ts';
export { diagnosisText } from './text.ts';
