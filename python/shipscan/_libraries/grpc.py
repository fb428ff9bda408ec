"""gRPC's channels and stubs."""

from shipscan._model.rules import Handle, Library

LIBRARY = Library(
    "grpc",
    handles=[
        Handle(
            "grpc.Channel grpc.UnaryUnaryMultiCallable grpc.UnaryStreamMultiCallable grpc._cython.cygrpc.Channel",
            "connection",
            "ship the target, and open the gRPC channel on the worker",
            "a gRPC channel cannot leave its process",
            made_by="grpc.insecure_channel grpc.secure_channel",
        )
    ],
)
