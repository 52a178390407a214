NAME := image
include ../example.mk
