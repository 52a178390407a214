NAME := adam
include ../example.mk
