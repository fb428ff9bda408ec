"""HDF5 files, and the groups and data sets in them."""

from shipscan._model.advice import IN_EACH_WORKER
from shipscan._model.in_source import InSource
from shipscan._model.rules import Handle, Library, SharedByFork

LIBRARY = Library(
    "h5py",
    handles=[
        Handle(
            "h5py._hl.base.HLObject",
            "file-handle",
            "ship the path, and open the HDF5 file in each worker on first use",
            "an open HDF5 file cannot leave its process",
            made_by="h5py.File",
            is_as_new=lambda node: node.file.mode == "r",
            after_fork=SharedByFork(lambda node: node.id.valid, "an open HDF5 file", f"open the file {IN_EACH_WORKER}"),
            travels_with="dask distributed",
        )
    ],
    in_source=InSource(
        aliases={
            "h5py.File.[] h5py.File.[''] h5py.File.get h5py.File.keys h5py.HLObject.[''] h5py.File.create_dataset "
            "h5py.File.create_group": "h5py.HLObject"
        }
    ),
)
