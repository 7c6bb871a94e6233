-- Unlinking or erasing a person looks for their identities at every issuer.
create index oidc_identities_person on oidc_identities (person);
