NAME := vector_add
EWISE_FLAGS := --schedule simple
include ../example.mk
