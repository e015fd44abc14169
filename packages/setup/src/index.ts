export { installCrds, type InstalledCrd } from './install.ts';
