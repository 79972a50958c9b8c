"""TLS in Dask's own configuration, as docs/clusters.md sets it up."""

from distributed import Security


def tls_settings(folder):
    """Writes the keys, and gives the variables that name them."""
    made = Security.temporary()
    (folder / "cert.pem").write_text(made.tls_ca_file)
    (folder / "key.pem").write_text(made.tls_client_key)
    settings = {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True"}
    settings["DASK_DISTRIBUTED__COMM__TLS__CA_FILE"] = folder / "cert.pem"
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        settings[f"DASK_DISTRIBUTED__COMM__TLS__{role}__CERT"] = folder / "cert.pem"
        settings[f"DASK_DISTRIBUTED__COMM__TLS__{role}__KEY"] = folder / "key.pem"
    return settings
