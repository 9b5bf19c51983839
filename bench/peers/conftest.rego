package main

deny contains "policy/v1beta1 is removed" if input.apiVersion == "policy/v1beta1"
