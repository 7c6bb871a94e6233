/** The token in an `Authorization` header, if that is of the Bearer scheme. */
export const bearerToken = (authorization = '') => /^Bearer +(\S+)$/i.exec(authorization)?.[1];
