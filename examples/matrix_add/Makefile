NAME := matrix_add
EWISE_FLAGS := --schedule simple
include ../example.mk
