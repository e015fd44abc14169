/** In PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface Certificates extends KeyPair {
  /** What the API server must trust. Absent when somebody else puts it in the registration. */
  caBundle?: string;
}

/** Called with the first certificates before the source's promise resolves, and again on every change. */
export type CertificateListener = (certificates: Certificates) => void;

export function sameCertificates(a: Certificates, b: Certificates | undefined): boolean {
  return a.cert === b?.cert && a.key === b.key && a.caBundle === b.caBundle;
}
