"""fsspec's FTP file system, except that a folder that can't be listed is not taken for empty."""

from typing import Any

from fsspec.implementations.ftp import FTPFileSystem


class FtpFileSystem(FTPFileSystem):  # type: ignore[misc]
    def ls(self, path: str, detail: bool = True, **kwargs: Any) -> list[Any]:
        found = super().ls(path, detail, **kwargs)
        if not found and self._strip_protocol(path) not in self.dircache:  # It keeps each success.
            raise OSError(f"the server refused to list {path}")
        return found
